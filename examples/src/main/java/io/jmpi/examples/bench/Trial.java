package io.jmpi.examples.bench;

/** A message size and the pattern that runs at it: one row of the table. */
record Trial(long size, Pattern pattern) {}
