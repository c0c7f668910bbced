"""What CpuAcc and GpuAcc share: the recipes that turn a layer into launches of ``compute``'s kernels."""
