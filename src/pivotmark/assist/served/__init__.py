"""The provider's own model as the assistant, behind its server."""
