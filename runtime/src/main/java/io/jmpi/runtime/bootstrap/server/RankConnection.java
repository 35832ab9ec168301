package io.jmpi.runtime.bootstrap.server;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.HeartbeatTimeout;
import io.jmpi.runtime.bootstrap.protocol.MessageCodec;
import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The coordinator's end of one connection: a hello, other reports, then a last one that closing confirms. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel.
final class RankConnection extends SimpleChannelInboundHandler<ByteBuf> {
    private enum State {
        STRANGER,
        KNOWN,
        DONE
    }

    private final JobRegistry lobby;
    private final Channel channel;
    private final int maxRanks;
    private final Duration handshakeLimit;
    private State state = State.STRANGER;

    /** Null until it is seated. */
    private @Nullable JobConnections roster;

    private int rank;
    private @Nullable HeartbeatTimeout vigil;

    /** Evicts a stranger, and later drives the vigil. */
    private @Nullable Future<?> timer;

    RankConnection(JobRegistry lobby, Channel channel, int maxRanks, Duration handshakeLimit) {
        this.lobby = lobby;
        this.channel = channel;
        this.maxRanks = maxRanks;
        this.handshakeLimit = handshakeLimit;
    }

    /** Makes it that rank of that job, or refuses it and returns false. */
    boolean seat(JobConnections ofJob, int asRank) {
        ServerMessage refusal = ofJob.admit(asRank, channel);
        if (refusal != null) {
            refuse(refusal);
            return false;
        }
        roster = ofJob;
        rank = asRank;
        return true;
    }

    /** As {@link #seat}, for a worker that has to be told. */
    void assign(JobConnections ofJob, int asRank) {
        if (seat(ofJob, asRank)) {
            send(new ServerMessage.Seat(ofJob.jobId, asRank, ofJob.size()));
        }
    }

    void refuse(ServerMessage why) {
        state = State.DONE;
        send(why).addListener(ChannelFutureListener.CLOSE);
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
        timer = context.executor().schedule(() -> context.close(), handshakeLimit.toNanos(), NANOSECONDS);
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf frame) throws IOException {
        if (state == State.DONE) {
            return;
        }
        ClientMessage report =
                MessageCodec.readReport(new ByteBufInputStream(frame), roster == null ? maxRanks : roster.size());
        if ((report instanceof ClientMessage.Hello) != (state == State.STRANGER)) {
            throw new ProtocolException("a connection must say hello first, and once");
        }
        if (report instanceof ClientMessage.Hello hello) {
            state = State.KNOWN;
            cancelTimer();
            lobby.greet(hello, this);
        } else if (report instanceof ClientMessage.Beat beat) {
            answer(beat);
        } else if (report instanceof ClientMessage.Last) {
            end(report);
            context.close();
        } else if (roster != null) {
            roster.accept(rank, report);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        cancelTimer();
        lose("its connection closed before it closed Mpi, so its process has probably died");
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof Error error) {
            lobby.crash(error);
            return;
        }
        System.getLogger(RankConnection.class.getName())
                .log(Level.DEBUG, "dropping the connection from " + channel.remoteAddress(), cause);
        lose("its connection broke before it closed Mpi (" + cause.getMessage() + ")");
        context.close();
    }

    private void answer(ClientMessage.Beat beat) {
        if (vigil == null) {
            HeartbeatTimeout started = new HeartbeatTimeout(beat.limit());
            long period = started.period().toNanos();
            vigil = started;
            timer = channel.eventLoop()
                    .scheduleWithFixedDelay(lobby.guard(() -> tick(started)), period, period, NANOSECONDS);
        }
        vigil.heard();
        if (channel.isWritable()) {
            send(new ServerMessage.Beat());
        }
    }

    /** The rank reads its sentence if it ever wakes. */
    private void tick(HeartbeatTimeout watching) {
        if (state == State.KNOWN && !watching.tick()) {
            String cause = "it " + watching.describeSilence();
            end(new ClientMessage.Fail(cause));
            send(new ServerMessage.Ended(
                    (roster == null ? "this worker" : "rank " + rank) + " was declared dead: " + cause));
            channel.close();
        }
    }

    private ChannelFuture send(ServerMessage notice) {
        return channel.writeAndFlush(Unpooled.wrappedBuffer(MessageCodec.encode(notice)))
                .addListener(lobby.writeCheck);
    }

    private void end(ClientMessage last) {
        state = State.DONE;
        lobby.forget(this);
        if (roster != null) {
            roster.accept(rank, last);
        }
    }

    private void lose(String cause) {
        boolean wasKnown = state == State.KNOWN;
        state = State.DONE;
        lobby.forget(this);
        if (wasKnown && roster != null) {
            roster.lose(rank, cause);
        }
    }

    private void cancelTimer() {
        if (timer != null) {
            timer.cancel(false);
        }
    }
}
