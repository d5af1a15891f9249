"""What every layer needs: errors, units, limits and safe writing of files."""
