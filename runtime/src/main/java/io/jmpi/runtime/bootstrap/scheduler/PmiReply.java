package io.jmpi.runtime.bootstrap.scheduler;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.util.HashMap;
import java.util.Map;

/**
 * One line from a PMI-1 server, such as {@code cmd=get_result rc=0 value=x}. Servers differ in which fields they send
 * and in what order. Errors never quote the line, which may hold the job's secret.
 */
final class PmiReply {
    /** Servers keep to about 1,024. */
    static final int MAX_LINE_BYTES = 4096;

    private final String command;
    private final Map<String, String> fields = new HashMap<>();

    private PmiReply(String command, String line) {
        this.command = command;
        for (String word : line.split(" ", -1)) {
            int equals = word.indexOf('=');
            // Other words are the rest of a message with spaces in it.
            if (equals > 0) {
                fields.putIfAbsent(word.substring(0, equals), word.substring(equals + 1));
            }
        }
    }

    /** Reads one line and no further. It must be a {@code command}. */
    static PmiReply read(InputStream in, String command) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException("the PMI server hung up before its " + command);
            }
            if (line.length() == MAX_LINE_BYTES) {
                throw new ProtocolException("the PMI server sent a line of over " + MAX_LINE_BYTES + " bytes");
            }
            line.append((char) next);
        }
        PmiReply reply = new PmiReply(command, line.toString());
        if (!command.equals(reply.fields.get("cmd"))) {
            throw new ProtocolException("the PMI server sent something other than the expected " + command);
        }
        return reply;
    }

    /** A reply without a code is a success. */
    boolean isSuccess() {
        return fields.getOrDefault("rc", "0").equals("0");
    }

    PmiReply requireSuccess() throws ProtocolException {
        if (!isSuccess()) {
            throw new ProtocolException("the PMI server's " + command + " reports error " + number("rc"));
        }
        return this;
    }

    String text(String name) throws ProtocolException {
        String value = fields.get(name);
        if (value == null) {
            throw new ProtocolException("the PMI server's " + command + " has no " + name);
        }
        return value;
    }

    int number(String name) throws ProtocolException {
        try {
            return Integer.parseInt(text(name));
        } catch (NumberFormatException quotesTheLine) {
            throw new ProtocolException("the " + name + " in the PMI server's " + command + " is not a number");
        }
    }
}
