"""Upstream ops that xDSL lacks, or defines too narrowly, in upstream's spelling."""
