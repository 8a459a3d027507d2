"""A loopback proxy that gives memory to chat clients which keep no transcript."""
