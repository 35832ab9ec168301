package io.jmpi.launcher.remote;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.jmpi.launcher.base.Daemons;
import io.jmpi.launcher.output.LineBuffer;
import io.jmpi.runtime.bootstrap.protocol.HeartbeatTimeout;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One end of the connection between the launcher and an agent, over the remote shell's stdin and stdout. Each message
 * is a marked line of Base64, since login scripts print there too, and srun passes on only whole lines. One thread
 * receives, and any may send.
 */
final class AgentLink {
    /** How long a job that is over waits for a silent host if {@code failure.seconds} is 0. */
    static final Duration ENDING_LIMIT = Duration.ofSeconds(30);

    private static final String MARK = "jmpi>";
    private static final int MAX_LINE_BYTES = 4 * LineBuffer.MAX_LINE_BYTES;

    private final InputStream in;
    private final OutputStream out;
    private final Consumer<String> otherLines;
    private final BlockingQueue<AgentMessage> posted = new LinkedBlockingQueue<>();
    private final byte[] chunk = new byte[64 << 10];
    private int start;
    private int end;

    private volatile HeartbeatTimeout timeout = new HeartbeatTimeout(Duration.ZERO);

    /** While the receiver is busy, as with a stalled reader of stderr, silence says nothing of the other end. */
    private volatile boolean listening;

    private volatile boolean expectsSilence;

    AgentLink(InputStream in, OutputStream out, Consumer<String> otherLines) {
        this.in = in;
        this.out = out;
        this.otherLines = otherLines;
    }

    /** Starts to send what is posted, and heartbeats for that limit. Zero stands for {@link #ENDING_LIMIT}. */
    void startSending(Duration limit) {
        Duration period = new HeartbeatTimeout(limit.isZero() ? ENDING_LIMIT : limit).period();
        Daemons.start("send", () -> beat(period.toNanos()));
    }

    /** Unless {@code limit} is zero, calls {@code onSilence} with the cause if the other end falls silent. */
    void watch(Duration limit, Consumer<String> onSilence) {
        if (!limit.isZero()) {
            timeout = new HeartbeatTimeout(limit);
            Daemons.start("heartbeat-timeout", () -> onSilence.accept(awaitSilence()));
        }
    }

    /** While the other end is suspended, its silence is no failure. */
    void expectSilence(boolean expected) {
        expectsSilence = expected;
    }

    /** Sends without waiting. */
    void post(AgentMessage message) {
        posted.add(message);
    }

    /** Waits while the other end is behind. */
    void send(AgentMessage message) {
        byte[] line = (MARK + Base64.getEncoder().encodeToString(AgentCodec.encode(message)) + "\n").getBytes(US_ASCII);
        synchronized (out) {
            try {
                out.write(line);
                out.flush();
            } catch (IOException ignored) {
                // The receiver finds the link broken too, after any message that says why.
            }
        }
    }

    /** The next message other than a beat, or null once the other end has gone. */
    @Nullable
    AgentMessage receive() throws IOException {
        for (String line = readLine(); line != null; line = readLine()) {
            int mark = line.indexOf(MARK);
            if (mark != 0) {
                otherLines.accept(mark < 0 ? line : line.substring(0, mark));
            }
            AgentMessage message = mark < 0 ? null : decode(line.substring(mark + MARK.length()));
            if (message != null && !(message instanceof AgentMessage.Beat)) {
                return message;
            }
        }
        return null;
    }

    private static AgentMessage decode(String text) throws ProtocolException {
        try {
            return AgentCodec.decode(Base64.getDecoder().decode(text.strip()));
        } catch (IllegalArgumentException e) {
            throw new ProtocolException("a message was damaged: " + e.getMessage());
        }
    }

    /** An unfinished last line is dropped. */
    private @Nullable String readLine() throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        while (start < end || fill()) {
            int stop = start;
            while (stop < end && chunk[stop] != '\n') {
                stop++;
            }
            line.write(chunk, start, stop - start);
            start = stop + 1;
            if (stop < end) {
                return line.toString(UTF_8);
            }
            if (line.size() > MAX_LINE_BYTES) {
                throw new ProtocolException("a message is over " + (MAX_LINE_BYTES >> 20) + " MiB long");
            }
        }
        return null;
    }

    private boolean fill() throws IOException {
        listening = true;
        try {
            start = 0;
            end = in.read(chunk);
            return end >= 0;
        } finally {
            timeout.heard();
            listening = false;
        }
    }

    /** If this thread dies, nothing that is posted would be sent any more, so the other end is shown a closed link. */
    private void beat(long periodNanos) throws InterruptedException {
        try (out) {
            while (true) {
                AgentMessage next = posted.poll(periodNanos, NANOSECONDS);
                send(next == null ? new AgentMessage.Beat() : next);
            }
        } catch (IOException ignored) {
            // The other end has gone already.
        }
    }

    /** On a thread of its own, since a cut link blocks the one that sends. */
    private String awaitSilence() throws InterruptedException {
        do {
            Thread.sleep(timeout.period());
        } while (!listening || expectsSilence || timeout.tick());
        return timeout.describeSilence();
    }
}
