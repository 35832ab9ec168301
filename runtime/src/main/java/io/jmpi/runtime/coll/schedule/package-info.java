/**
 * The collective component that runs schedules as point-to-point messages, copies and reductions. It takes every call,
 * and other components may hand it parts of theirs. It may use {@code runtime.coll} and all that lies below that.
 */
package io.jmpi.runtime.coll.schedule;
