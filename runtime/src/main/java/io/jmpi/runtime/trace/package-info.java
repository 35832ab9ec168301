/**
 * Times a rank's calls for {@code --trace}, {@code --stats} and the flight recorder. It reads the engine's counters,
 * and uses no other package of the runtime.
 */
package io.jmpi.runtime.trace;
