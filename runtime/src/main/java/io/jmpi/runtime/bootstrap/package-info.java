/**
 * The ways into a job: from the environment of a launcher, with a ticket, or as threads of one JVM. This package
 * chooses among the packages below it, and may use all of them.
 */
package io.jmpi.runtime.bootstrap;
