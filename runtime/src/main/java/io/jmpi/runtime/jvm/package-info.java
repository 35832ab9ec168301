/**
 * Builds the command line of a rank's JVM, for {@code jmpirun} and for MPI's spawn. It knows the options of
 * {@code java}, the options that jmpi adds, and when the CDS archive fits. Of the runtime it uses only
 * {@code runtime.wireup}, for the size of the host's memory.
 */
package io.jmpi.runtime.jvm;
