/**
 * Hang reports: each rank's snapshot, the analysis of all snapshots, and what the JVM's threads are doing. It uses only
 * {@code sys} and the public exception types.
 */
package io.jmpi.runtime.diagnosis;
