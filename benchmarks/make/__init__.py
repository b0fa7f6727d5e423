"""Scripts that write what others read: marked answers, and the package's null tables."""
