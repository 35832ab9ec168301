package io.jmpi.it.random;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.MpiTimeoutException;
import io.jmpi.it.contract.Network;
import io.jmpi.it.random.Comm.Ended;
import io.jmpi.it.random.Comm.Envelope;
import io.jmpi.it.random.Program.CommunicatorKind;
import io.jmpi.it.random.Program.Round;
import io.jmpi.it.random.Program.Task;
import io.jmpi.it.random.Program.ThreadKind;
import io.jmpi.it.random.Step.Completion;
import io.jmpi.it.random.Step.Form;
import io.jmpi.it.random.Step.Mode;
import io.jmpi.it.random.Step.Probe;
import io.jmpi.it.random.Step.Receive;
import io.jmpi.it.random.Step.Send;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** Shows that the random programs can fail: each test spoils what one of jmpi's calls does, and expects a report. */
class CheckerTest {
    private static final Step MESSAGES =
            new Step.Messages(List.of(send(0), receive(1), send(2), receive(3)), Completion.AWAIT);

    /** Runs after a blocking call that has returned normally, and gives the result that the program sees. */
    private interface Bug {
        Ended spoil(Storage buffer, Ended result);
    }

    @Test
    void aSeedAlwaysGivesTheSameProgram() {
        assertThat(Generator.generate(7, 3)).isEqualTo(Generator.generate(7, 3));
        assertThat(Generator.generate(7, 3).rounds())
                .isNotEqualTo(Generator.generate(9, 3).rounds());
    }

    @Test
    void aSoundMessagePasses() {
        assertThatNoException().isThrownBy(() -> run(MESSAGES, "receive", (_, result) -> result));
    }

    @Test
    void aWrongValueIsReportedWithItsSeedAndStep() {
        assertThatThrownBy(() -> run(MESSAGES, "receive", (buffer, result) -> {
                    change(buffer, 9);
                    return result;
                }))
                .hasMessageContainingAll(
                        "Seed 42, round 0, rank 1 of 2",
                        "cell 9 of 26 holds 0 in place of",
                        "The step: Task[step=Messages",
                        "-Drandom.seed=42 -Drandom.ranks=2");
    }

    @Test
    void aWriteBeyondTheBufferIsFound() {
        assertThatThrownBy(() -> run(MESSAGES, "receive", (buffer, result) -> {
                    change(buffer, 10);
                    return result;
                }))
                .hasMessageContaining("cell 10 of 26 holds 0 in place of");
    }

    @Test
    void aWriteAfterTheCallHasEndedIsFound() {
        AtomicReference<Storage> previous = new AtomicReference<>();
        assertThatThrownBy(() -> run(MESSAGES, "receive", (buffer, result) -> {
                    if (previous.getAndSet(buffer) instanceof Storage earlier) {
                        change(earlier, 0);
                    }
                    return result;
                }))
                .hasMessageContaining("byte 0 changed after its call had ended");
    }

    @Test
    void aWrongStatusIsFound() {
        assertThatThrownBy(() -> run(MESSAGES, "receive", (_, _) -> new Ended(new Envelope(0, 0, 36, false))))
                .hasMessageContaining("the status is Envelope[source=0, tag=0, bytes=36");
    }

    @Test
    void aSendThatTimesOutAndYetArrivesIsFound() {
        Step step = new Step.FaultyMessage(
                send(0), receive(1), ints(2), new Fault(Fault.Kind.TIMEOUT, 0, true, Integer.MAX_VALUE, 0));
        assertThatThrownBy(() -> run(step, "send", (buffer, result) -> {
                    if (buffer.spec.count() > 0) {
                        throw new MpiTimeoutException("planted");
                    }
                    return result;
                }))
                .hasMessageContaining("a message whose send ended as TIMED_OUT arrived 1 times");
    }

    @Test
    void anInterruptThatIsLeftBehindIsFound() {
        assertThatThrownBy(() -> run(MESSAGES, "receive", (_, result) -> {
                    Thread.currentThread().interrupt();
                    return result;
                }))
                .hasMessageContaining("a call left an interrupt behind");
    }

    private static void run(Step step, String call, Bug bug) {
        Task task = new Task(step, CommunicatorKind.DUP, List.of(0, 1), ThreadKind.MAIN, 1);
        Program program = new Program(42, 2, List.of(new Round(List.of(task))));
        Campaign.runAsThreads(Network.sm(), List.of(program), world -> with(bug, call, world));
    }

    private static Send send(int id) {
        return new Send(0, 1, 0, Mode.STANDARD, Form.BLOCKING, ints(id));
    }

    private static Receive receive(int id) {
        return new Receive(1, 0, 0, Probe.NONE, Form.BLOCKING, ints(id));
    }

    private static BufferSpec ints(int id) {
        return new BufferSpec(id, id, BufferSpec.Kind.ARRAY, Element.INT, Layout.SINGLE, 10, 0);
    }

    /** A communicator, and all that are made from it, with a bug in one method. */
    private static Comm with(Bug bug, String call, Comm real) {
        return (Comm) Proxy.newProxyInstance(
                Comm.class.getClassLoader(), new Class<?>[] {Comm.class}, (_, method, args) -> {
                    try {
                        return switch (method.invoke(real, args)) {
                            case Comm made -> with(bug, call, made);
                            case Ended result
                            when method.getName().equals(call) -> bug.spoil((Storage) args[1], result);
                            case null -> null;
                            case Object other -> other;
                        };
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }

    private static void change(Storage buffer, int cell) {
        long[] cells = buffer.read();
        cells[cell] = 0;
        buffer.write(cells);
    }
}
