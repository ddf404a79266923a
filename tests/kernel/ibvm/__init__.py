"""The virtual machine (docs/dev/kernel.md): a real kernel whose InfiniBand adapters are cabled to ibsim."""
