"""Python that models and workflows write. It is parsed on the host, and run only in the sandbox."""
