package io.jmpi.it.random;

import io.jmpi.it.random.Injector.Result;
import io.jmpi.it.random.Step.Receive;
import io.jmpi.it.random.Step.Send;
import java.util.ArrayList;
import java.util.List;

/**
 * Carries out a message that a fault strikes, and checks that it arrives once if its send succeeded, and never if not.
 *
 * <p>Neither side is left waiting for one that has failed. After its send, the sender sends an empty message with the
 * same tag, which ends a receive that is still waiting, and then its {@linkplain Reports report}. After its receive,
 * the receiver takes all messages up to that report, which ends a send that is still waiting.
 */
final class FaultyMessageRunner {
    private static final int NO_RANK = 1000;

    private final Comm comm;
    private final Checker checker;
    private final Send send;
    private final Receive receive;
    private final BufferSpec spare;
    private final Fault fault;
    private final Reports reports;

    FaultyMessageRunner(Comm comm, Checker checker, Step.FaultyMessage step) {
        this.comm = comm;
        this.checker = checker;
        this.send = step.send();
        this.receive = step.receive();
        this.spare = step.spare();
        this.fault = step.fault();
        this.reports = new Reports(comm, checker, send.rank(), send.to());
    }

    /** What a rank has to do. A rank that sends to itself must do both at once, on two threads. */
    List<Runner.Part> partsOf(int rank) {
        List<Runner.Part> parts = new ArrayList<>();
        if (rank == send.rank()) {
            parts.add(this::send);
        }
        if (rank == receive.rank()) {
            parts.add(this::receive);
        }
        return parts;
    }

    private void send() {
        Storage out = checker.acquire(send.buffer());
        Send made = fault.atSource() && fault.kind() == Fault.Kind.BAD_ARGUMENT
                ? new Send(send.rank(), NO_RANK, send.tag(), send.mode(), send.form(), send.buffer())
                : send;
        Result result = call(fault.atSource(), out, timeout -> comm.send(made, out, timeout));
        result.requireThat(
                result.isDone() || fault.atSource() || fault.kind().destroysMemory(),
                "the send failed because of its receive");
        checker.release(out);
        reports.sendEmpty(send.tag());
        reports.send(result.outcome());
    }

    private void receive() {
        Storage in = checker.acquire(receive.buffer());
        Receive made = !fault.atSource() && fault.kind() == Fault.Kind.BAD_ARGUMENT
                ? new Receive(receive.rank(), NO_RANK, receive.tag(), receive.probe(), receive.form(), receive.buffer())
                : receive;
        Result first = call(!fault.atSource(), in, timeout -> comm.receive(made, in, timeout));
        int arrivals = check(first, in);

        Storage room = checker.acquire(spare);
        Result next;
        while (!Reports.isReport((next = Injector.observe(() -> reports.receiveNext(room))).envelope())) {
            next.requireThat(
                    next.isDone() || (next.outcome() == Outcome.FAILED && fault.atSource()), "a later receive failed");
            if (next.envelope().bytes() > 0) {
                arrivals += check(next, room);
            }
        }

        Outcome sent = Reports.outcomeIn(next.envelope());
        boolean lostWithItsBuffer = !fault.atSource() && fault.kind().destroysMemory() && !first.isDone();
        first.requireThat(
                sent == Outcome.DONE ? arrivals == 1 || (arrivals == 0 && lostWithItsBuffer) : arrivals == 0,
                "a message whose send ended as " + sent + " arrived " + arrivals + " times, and its receive ended so");
        first.requireThat(
                sent != Outcome.DONE || !fault.atSource() || first.isDone(), "the receive of a good send failed");
    }

    /** Returns 1 if the receive got the message, and 0 if it got the empty one or failed. */
    private int check(Result result, Storage in) {
        if (result.envelope().bytes() > 0 && result.isDone()) {
            StepRunner.checkEnvelope(send, result.envelope());
        } else if (result.outcome() != Outcome.TRUNCATED) {
            checker.releaseUnknown(in);
            return 0;
        }
        checker.release(in);
        return 1;
    }

    private Result call(boolean struck, Storage buffer, Injector.Call call) {
        return struck ? new Injector(fault, comm, buffer).strike(call) : Injector.asPeer(fault, call);
    }
}
