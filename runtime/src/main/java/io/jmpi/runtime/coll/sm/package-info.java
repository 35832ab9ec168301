/**
 * The collective component for communicators whose ranks all share memory. It works on flags and slots in one segment,
 * and sends no messages. It may use {@code runtime.coll.schedule}, for its set-up and for the calls that it passes on,
 * and all that lies below that.
 */
package io.jmpi.runtime.coll.sm;
