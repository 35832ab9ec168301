package io.jmpi.runtime.bootstrap;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import java.time.Duration;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Ties a {@link Job} to its ranks' connections, its timers and its supervisor. Used by the event loop alone. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel, and timers end with the loop.
final class Roster implements Job.Courier {
    private final String version = Version.current();
    private final Job job;
    private final Channel[] channels;
    private final EventLoop loop;
    private final @Nullable Duration joinDeadline;
    private final @Nullable Supervisor supervisor;
    private boolean deadlineRunning;
    private boolean announcementDue;

    Roster(int size, EventLoop loop, @Nullable Duration joinDeadline, @Nullable Supervisor supervisor) {
        this.job = new Job(size, this);
        this.channels = new Channel[size];
        this.loop = loop;
        this.joinDeadline = joinDeadline;
        this.supervisor = supervisor;
    }

    /** Lets a rank in and returns null, or returns why it may not come in. */
    @Nullable
    Notice admit(Report.Hello hello, Channel channel) {
        if (!hello.version().equals(version)) {
            return new Notice.Ended("rank " + hello.rank() + " runs jmpi " + hello.version()
                    + " but its coordinator runs jmpi " + version + "; use one version everywhere");
        }
        Notice refusal = job.admit(hello.rank());
        if (refusal == null) {
            channels[hello.rank()] = channel;
            startDeadline();
            if (supervisor != null) {
                supervisor.joined(hello.rank());
            }
        }
        return refusal;
    }

    void accept(int rank, Report report) {
        if (supervisor != null && report instanceof Report.Fail fail) {
            supervisor.failed(rank, fail.cause());
        } else if (supervisor != null && report instanceof Report.Abort abort) {
            supervisor.aborted(rank, abort.exitCode(), abort.reason());
        } else {
            job.accept(rank, report);
        }
        if (report instanceof Report.Leave) {
            scheduleAnnouncement();
            if (supervisor != null) {
                supervisor.left(rank);
            }
        }
    }

    void lose(int rank, String cause) {
        if (supervisor != null) {
            supervisor.disconnected(rank);
        } else {
            job.accept(rank, new Report.Fail(cause));
        }
    }

    void end(String why) {
        job.end(new Notice.Ended(why));
    }

    @Override
    public void deliver(Notice notice, BitSet ranks) {
        byte[] bytes = Wire.encode(notice);
        for (int rank = ranks.nextSetBit(0); rank >= 0; rank = ranks.nextSetBit(rank + 1)) {
            // Netty reports a channel that this closes in a later task, so the job is not re-entered.
            channels[rank].writeAndFlush(Unpooled.wrappedBuffer(bytes));
        }
    }

    private void startDeadline() {
        Duration deadline = joinDeadline;
        if (deadline != null && !deadlineRunning) {
            deadlineRunning = true;
            loop.schedule(() -> job.deadlinePassed(deadline), MILLISECONDS.convert(deadline), MILLISECONDS);
        }
    }

    /** An announcement goes to every rank, so a larger job gathers departures for longer: 0.5 s at 4,096 ranks. */
    private void scheduleAnnouncement() {
        if (!announcementDue) {
            announcementDue = true;
            loop.schedule(this::announce, 10 + channels.length / 8, MILLISECONDS);
        }
    }

    private void announce() {
        announcementDue = false;
        job.announceDepartures();
    }
}
