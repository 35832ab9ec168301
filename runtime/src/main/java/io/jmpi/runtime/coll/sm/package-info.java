/**
 * The collective component for communicators whose ranks share memory. It works on flags and slots in one segment for
 * each host, and sends no messages within a host. It may use {@code runtime.coll.schedule}, for its set-up and for the
 * calls that it passes on, and all that lies below that.
 */
package io.jmpi.runtime.coll.sm;
