package io.jmpi.runtime.bootstrap;

/** A rank's way to its coordinator. Answers arrive in the rank's {@link Inbox}. */
interface Uplink {
    void send(Report report);

    /** Sends a rank's last report, waits until the coordinator has it, and releases all that this link holds. */
    void sendLast(Report report);
}
