package io.jmpi.runtime.bootstrap;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;

/** All that a rank needs to join a job. Its text is {@code jmpi/ADDRESS/PORT/JOB/SIZE/SECRET}. */
record Ticket(InetSocketAddress coordinator, long jobId, int size, Secret secret) {
    private static final String PREFIX = "jmpi";
    private static final int FIELDS = 6;

    /** Reads a ticket. Errors do not quote {@code text}, since a damaged ticket may still hold the secret. */
    static Ticket parse(String text) {
        String[] fields = text.strip().split("/", FIELDS);
        if (fields.length != FIELDS || !fields[0].equals(PREFIX)) {
            throw malformed();
        }
        try {
            return new Ticket(
                    new InetSocketAddress(InetAddress.ofLiteral(fields[1]), Integer.parseInt(fields[2])),
                    HexFormat.fromHexDigitsToLong(fields[3]),
                    Job.checkSize(Integer.parseInt(fields[4])),
                    Secret.parse(fields[5]));
        } catch (IllegalArgumentException mayQuoteTheSecret) {
            throw malformed();
        }
    }

    private static IllegalArgumentException malformed() {
        return new IllegalArgumentException(
                "this is not a jmpi ticket; pass the string from Rendezvous.ticket() whole and unchanged");
    }

    /** The text that {@link #parse} reads, secret included. */
    String reveal() {
        return String.join(
                "/",
                PREFIX,
                coordinator.getAddress().getHostAddress(),
                Integer.toString(coordinator.getPort()),
                HexFormat.of().toHexDigits(jobId),
                Integer.toString(size),
                secret.reveal());
    }

    /** Where the coordinator listens, for messages. */
    String place() {
        return coordinator.getAddress().getHostAddress() + " port " + coordinator.getPort();
    }
}
