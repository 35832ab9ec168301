package io.jmpi.runtime.bootstrap.client;

import io.jmpi.runtime.bootstrap.protocol.ClientMessage;

/** A rank's connection to its coordinator. Answers arrive in the rank's {@link Inbox}. */
public interface ServerConnection {
    void send(ClientMessage message);

    /** Sends a rank's last message, waits until the coordinator has it, and releases all that this connection holds. */
    void sendLast(ClientMessage message);
}
