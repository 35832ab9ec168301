/**
 * The commands {@code jmpirun} and {@code jmpi}: their options, the plan of a job, and its supervision from the first
 * rank to the exit code. This package may use all other packages of the launcher, and the runtime.
 */
package io.jmpi.launcher;
