/**
 * The messages between a rank and its coordinator, their encoding, and the ticket. They carry the modex, failures,
 * agreement rounds and hang reports, but no message data. Of the runtime, this package uses only {@code diagnosis}.
 */
package io.jmpi.runtime.bootstrap.protocol;
