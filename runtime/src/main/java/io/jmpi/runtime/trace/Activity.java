package io.jmpi.runtime.trace;

/**
 * A call as a trace and the statistics show it.
 *
 * @param name the same for all calls of a kind
 * @param detail such as its peer and tag
 */
public record Activity(String name, String detail, String communicator) {}
