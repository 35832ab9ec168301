/**
 * The coordinator, which runs the modex, detects failures, decides agreement rounds and collects hang reports. This is
 * the only package that uses Netty, and {@code JobState} does not, so that thread ranks can share it. It may use {@code
 * bootstrap.protocol} and {@code diagnosis}.
 */
package io.jmpi.runtime.bootstrap.server;
