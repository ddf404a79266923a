"""The virtual machine (docs/kernel.md): a real kernel whose InfiniBand adapters are cabled to ibsim."""
