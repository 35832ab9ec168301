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
import org.jspecify.annotations.Nullable;

/** Ties a {@link JobState} to its ranks' connections and its supervisor. Used by the event loop alone. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel, and timers end with the loop.
final class JobConnections implements JobState.NoticeSink {
    final long jobId;
    final JobState job;

    private final JobRegistry lobby;
    private final Channel[] channels;
    private final EventLoop loop;
    private final @Nullable Supervisor supervisor;
    private boolean announcementDue;

    JobConnections(long jobId, int size, JobRegistry lobby, EventLoop loop, @Nullable Supervisor supervisor) {
        this.jobId = jobId;
        this.job = new JobState(size, this);
        this.lobby = lobby;
        this.channels = new Channel[size];
        this.loop = loop;
        this.supervisor = supervisor;
    }

    int size() {
        return channels.length;
    }

    /** Lets a rank in and returns null, or returns why it may not come in. */
    @Nullable
    ServerMessage admit(int rank, Channel channel) {
        ServerMessage refusal = job.admit(rank);
        if (refusal == null) {
            channels[rank] = channel;
            if (supervisor != null) {
                supervisor.joined(rank);
            }
        }
        return refusal;
    }

    void accept(int rank, ClientMessage report) {
        if (supervisor != null && report instanceof ClientMessage.Fail fail) {
            job.doom();
            supervisor.failed(rank, fail.cause());
        } else if (supervisor != null && report instanceof ClientMessage.Abort abort) {
            job.doom();
            supervisor.aborted(rank, abort.exitCode(), abort.reason());
        } else if (supervisor != null && report instanceof ClientMessage.Trace trace) {
            supervisor.traced(trace.events());
        } else {
            job.accept(rank, report);
        }
        if (report instanceof ClientMessage.Leave) {
            scheduleAnnouncement();
            if (supervisor != null) {
                supervisor.left(rank);
            }
        }
        lobby.review();
    }

    void lose(int rank, String cause) {
        if (supervisor != null) {
            job.doom();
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
            channels[rank].writeAndFlush(Unpooled.wrappedBuffer(bytes)).addListener(lobby.writeCheck);
        }
    }

    @Override
    public void schedule(Runnable task, Duration delay) {
        loop.schedule(lobby.guard(task), delay.toMillis(), MILLISECONDS);
    }

    @Override
    public Decision.@Nullable Successor succeed(BitSet survivors) {
        return lobby.succeed(job, survivors.stream().toArray());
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
        job.announceDepartures();
    }
}
