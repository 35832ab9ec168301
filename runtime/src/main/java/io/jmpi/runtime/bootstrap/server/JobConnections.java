package io.jmpi.runtime.bootstrap.server;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.Decision;
import io.jmpi.runtime.bootstrap.protocol.MessageCodec;
import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Ties a {@link JobState} to its ranks' connections and its supervisor. Used by the event loop alone. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel, and timers end with the loop.
final class JobConnections implements JobState.NoticeSink {
    final long jobId;
    final JobState state;

    private final JobRegistry registry;
    private final Channel[] channels;
    private final EventLoop loop;
    private final @Nullable Supervisor supervisor;
    private final Set<String> warnedOf = new HashSet<>();
    private boolean announcementDue;

    JobConnections(long jobId, int size, JobRegistry registry, EventLoop loop, @Nullable Supervisor supervisor) {
        this.jobId = jobId;
        this.state = new JobState(size, this);
        this.registry = registry;
        this.channels = new Channel[size];
        this.loop = loop;
        this.supervisor = supervisor;
    }

    int size() {
        return channels.length;
    }

    /** Admits a rank and returns null, or returns the reason for refusing it. */
    @Nullable
    ServerMessage admit(int rank, Channel channel) {
        ServerMessage refusal = state.admit(rank);
        if (refusal == null) {
            channels[rank] = channel;
            if (supervisor != null) {
                supervisor.joined(rank);
            }
        }
        return refusal;
    }

    void accept(int rank, ClientMessage message) {
        if (supervisor != null && message instanceof ClientMessage.Fail fail) {
            state.markFailing();
            supervisor.failed(rank, fail.cause());
        } else if (supervisor != null && message instanceof ClientMessage.Abort abort) {
            state.markFailing();
            supervisor.aborted(rank, abort.exitCode(), abort.reason());
        } else if (supervisor != null && message instanceof ClientMessage.Trace trace) {
            supervisor.traced(trace.events());
        } else if (message instanceof ClientMessage.Warning warning) {
            if (warnedOf.add(warning.topic())) {
                System.getLogger("io.jmpi").log(System.Logger.Level.WARNING, "Rank " + rank + ": " + warning.text());
            }
        } else {
            state.accept(rank, message);
        }
        if (message instanceof ClientMessage.Leave) {
            scheduleAnnouncement();
            if (supervisor != null) {
                supervisor.left(rank);
            }
        }
        registry.review();
    }

    void lose(int rank, String cause) {
        if (supervisor != null) {
            state.markFailing();
            supervisor.disconnected(rank);
        } else {
            accept(rank, new ClientMessage.Fail(cause));
        }
    }

    @Override
    public void deliver(ServerMessage notice, BitSet ranks) {
        byte[] bytes = MessageCodec.encode(notice);
        for (int rank = ranks.nextSetBit(0); rank >= 0; rank = ranks.nextSetBit(rank + 1)) {
            // Netty reports a channel that this closes in a later task, so the job is not re-entered.
            channels[rank].writeAndFlush(Unpooled.wrappedBuffer(bytes)).addListener(registry.writeCheck);
        }
    }

    @Override
    public void schedule(Runnable task, Duration delay) {
        loop.schedule(registry.guard(task), delay.toMillis(), MILLISECONDS);
    }

    @Override
    public Decision.@Nullable Successor succeed(BitSet survivors) {
        return registry.succeed(state, survivors.stream().toArray());
    }

    /** An announcement goes to every rank, so a larger job gathers departures for longer: 0.5 s at 4,096 ranks. */
    private void scheduleAnnouncement() {
        if (!announcementDue) {
            announcementDue = true;
            schedule(this::announce, Duration.ofMillis(10 + channels.length / 8));
        }
    }

    private void announce() {
        announcementDue = false;
        state.announceDepartures();
    }
}
