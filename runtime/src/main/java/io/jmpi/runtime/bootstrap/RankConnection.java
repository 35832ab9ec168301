package io.jmpi.runtime.bootstrap;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.Unpooled;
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

/** The coordinator's end of one connection: a hello, cards and beats, then a last report that closing confirms. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel.
final class RankConnection extends SimpleChannelInboundHandler<ByteBuf> {
    private enum State {
        STRANGER,
        MEMBER,
        DONE
    }

    private final Roster roster;
    private final Duration handshakeLimit;
    private State state = State.STRANGER;
    private int rank;
    private @Nullable Vigil vigil;

    /** Evicts a stranger, and later drives the vigil. */
    private @Nullable Future<?> timer;

    RankConnection(Roster roster, Duration handshakeLimit) {
        this.roster = roster;
        this.handshakeLimit = handshakeLimit;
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
        Report report = Wire.readReport(new ByteBufInputStream(frame));
        if ((report instanceof Report.Hello) != (state == State.STRANGER)) {
            throw new ProtocolException("a connection must say hello first, and once");
        }
        if (report instanceof Report.Hello hello) {
            greet(context, hello);
        } else if (report instanceof Report.Beat beat) {
            answer(context, beat);
        } else if (report instanceof Report.Card) {
            roster.accept(rank, report);
        } else {
            state = State.DONE;
            roster.accept(rank, report);
            context.close();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        cancelTimer();
        lose("its connection closed before it closed Mpi, so its process has probably died");
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        System.getLogger(RankConnection.class.getName())
                .log(
                        Level.DEBUG,
                        "dropping the connection from " + context.channel().remoteAddress(),
                        cause);
        lose("its connection broke before it closed Mpi (" + cause.getMessage() + ")");
        context.close();
    }

    private void greet(ChannelHandlerContext context, Report.Hello hello) {
        Notice refusal = roster.admit(hello, context.channel());
        if (refusal == null) {
            state = State.MEMBER;
            rank = hello.rank();
            cancelTimer();
        } else {
            state = State.DONE;
            send(context, refusal).addListener(ChannelFutureListener.CLOSE);
        }
    }

    private void answer(ChannelHandlerContext context, Report.Beat beat) {
        if (vigil == null) {
            Vigil started = new Vigil(beat.limit());
            long period = started.period().toNanos();
            vigil = started;
            timer = context.executor()
                    .scheduleWithFixedDelay(() -> tick(context, started), period, period, NANOSECONDS);
        }
        vigil.heard();
        if (context.channel().isWritable()) {
            send(context, new Notice.Beat());
        }
    }

    /** The rank reads its sentence if it ever wakes. */
    private void tick(ChannelHandlerContext context, Vigil watching) {
        if (state == State.MEMBER && !watching.tick()) {
            String cause = "it " + watching.describeSilence();
            state = State.DONE;
            roster.accept(rank, new Report.Fail(cause));
            send(context, new Notice.Ended("rank " + rank + " was declared dead: " + cause));
            context.close();
        }
    }

    private static ChannelFuture send(ChannelHandlerContext context, Notice notice) {
        return context.writeAndFlush(Unpooled.wrappedBuffer(Wire.encode(notice)));
    }

    private void lose(String cause) {
        boolean wasMember = state == State.MEMBER;
        state = State.DONE;
        if (wasMember) {
            roster.lose(rank, cause);
        }
    }

    private void cancelTimer() {
        if (timer != null) {
            timer.cancel(false);
        }
    }
}
