"""Measures which `tunable` rules pay for one model, on this machine."""
