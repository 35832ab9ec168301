/**
 * Carries the ranks' output to the launcher's streams in whole lines, and writes the trace file. Of the launcher it
 * uses only {@code base}.
 */
package io.jmpi.launcher.output;
