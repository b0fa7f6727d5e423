"""What benchmarks share: texts, timing, and other projects' code behind one interface."""
