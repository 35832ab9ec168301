package io.jmpi.it.random;

import static io.jmpi.it.random.Checker.require;

import io.jmpi.it.random.Comm.Envelope;
import io.jmpi.it.random.Comm.Pending;
import io.jmpi.it.random.Step.Action;
import io.jmpi.it.random.Step.Collective;
import io.jmpi.it.random.Step.Completion;
import io.jmpi.it.random.Step.Mode;
import io.jmpi.it.random.Step.Probe;
import io.jmpi.it.random.Step.Receive;
import io.jmpi.it.random.Step.Send;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Carries out one rank's part in a step of messages or collectives that has no fault. */
final class StepRunner {
    private final Comm comm;
    private final int rank;
    private final Checker checker;
    private final List<Outstanding> outstanding = new ArrayList<>();

    /** A request, and the check to make as soon as it is done. */
    private record Outstanding(Pending pending, Consumer<Envelope> check) {}

    StepRunner(Comm comm, int rank, Checker checker) {
        this.comm = comm;
        this.rank = rank;
        this.checker = checker;
    }

    void run(Step.Messages step) {
        List<Action> own =
                step.actions().stream().filter(action -> action.rank() == rank).toList();
        for (int i = 0; i < own.size(); i++) {
            switch (own.get(i)) {
                case Send send when send.mode() == Mode.SEND_RECV -> exchange(send, (Receive) own.get(++i));
                case Send send -> {
                    Storage out = checker.acquire(send.buffer());
                    track(comm.send(send, out, null), _ -> checker.release(out));
                }
                case Receive receive -> receive(receive);
            }
        }
        complete(step.completion());
    }

    void run(Step.Collectives step) {
        for (Collective call : step.calls()) {
            Storage in = checker.acquire(call.in().get(rank).buffer());
            Storage out = checker.acquire(call.out().get(rank).buffer());
            track(
                    comm.collective(call, in, out, false, null),
                    _ -> List.of(in, out).stream().distinct().forEach(checker::release));
        }
        complete(step.completion());
    }

    static void checkEnvelope(Send send, Envelope actual) {
        BufferSpec message = send.buffer();
        Envelope expected =
                new Envelope(send.rank(), send.tag(), (long) message.values() * message.element().bytes, false);
        require(actual.equals(expected), "the status is %s in place of %s", actual, expected);
    }

    private void exchange(Send send, Receive receive) {
        Storage out = checker.acquire(send.buffer());
        Storage in = checker.acquire(receive.buffer());
        checkEnvelope(checker.oracle().matchOf(receive), comm.sendReceive(send, out, receive, in));
        checker.release(out);
        checker.release(in);
    }

    private void receive(Receive receive) {
        Send match = checker.oracle().matchOf(receive);
        Storage in = checker.acquire(receive.buffer());
        Comm.Receiver receiver = buffer -> comm.receive(receive, buffer, null);
        if (receive.probe() != Probe.NONE) {
            Comm.Found found;
            while ((found = comm.probe(receive)) == null) {
                letOthersRun();
            }
            checkEnvelope(match, found.envelope());
            receiver = found.receiver();
        }
        track(receiver.receiveInto(in), envelope -> {
            checkEnvelope(match, envelope);
            checker.release(in);
        });
    }

    private void track(Pending pending, Consumer<Envelope> check) {
        if (pending instanceof Comm.Ended(Envelope envelope)) {
            check.accept(envelope);
        } else {
            outstanding.add(new Outstanding(pending, check));
        }
    }

    private void complete(Completion completion) {
        while (!outstanding.isEmpty()) {
            List<Pending> requests =
                    outstanding.stream().map(Outstanding::pending).toList();
            Comm.Done done = switch (completion) {
                case AWAIT ->
                    new Comm.Done(requests.size() - 1, requests.getLast().await(null));
                case TEST -> testUntilOneIsDone(requests);
                case AWAIT_ANY -> comm.awaitAny(requests);
            };
            outstanding.remove(done.index()).check.accept(done.envelope());
        }
    }

    private static Comm.Done testUntilOneIsDone(List<Pending> requests) {
        for (int index = 0; ; index = (index + 1) % requests.size()) {
            Envelope envelope = requests.get(index).test();
            if (envelope != null) {
                return new Comm.Done(index, envelope);
            }
            letOthersRun();
        }
    }

    /** Virtual threads that only yield can keep a third one off the carriers for good. */
    private static void letOthersRun() {
        LockSupport.parkNanos(1);
    }
}
