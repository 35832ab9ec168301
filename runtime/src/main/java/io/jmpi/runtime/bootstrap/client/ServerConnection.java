package io.jmpi.runtime.bootstrap.client;

import io.jmpi.runtime.bootstrap.protocol.ClientMessage;

/** A rank's way to its coordinator. Answers arrive in the rank's {@link Inbox}. */
public interface ServerConnection {
    void send(ClientMessage report);

    /** Sends a rank's last report, waits until the coordinator has it, and releases all that this link holds. */
    void sendLast(ClientMessage report);
}
