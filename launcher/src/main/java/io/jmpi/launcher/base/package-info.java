/**
 * What all parts of the launcher share: a job's result, the error for a user's mistake, signals, the reading of text,
 * and the Java agent that runs in each rank. It uses no other package of the launcher.
 */
package io.jmpi.launcher.base;
