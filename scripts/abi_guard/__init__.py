"""Guards what libcp promises: each module reads one part of it, and compares that with its baseline."""
