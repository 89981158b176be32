"""What every layer uses: the device, seeds, parameter checks, atomic files and progress."""
