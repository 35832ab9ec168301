/**
 * The benchmarks of {@code jmpi bench}, with the tables and options of the OSU suite. Apart from picocli, they use only
 * the public API.
 */
package io.jmpi.examples.bench;
