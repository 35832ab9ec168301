package io.jmpi.it.random;

import io.jmpi.it.random.Comm.Envelope;
import io.jmpi.it.random.Step.Form;
import io.jmpi.it.random.Step.Mode;
import io.jmpi.it.random.Step.Probe;
import io.jmpi.it.random.Step.Receive;
import io.jmpi.it.random.Step.Send;

/** Tells another rank how a call ended, with an empty message whose tag stands for the outcome. */
record Reports(Comm comm, Checker checker, int from, int to) {
    /** No program has a tag as large as this. */
    private static final int FIRST_TAG = 1000;

    void send(Outcome outcome) {
        sendEmpty(FIRST_TAG + outcome.ordinal());
    }

    void sendEmpty(int tag) {
        BufferSpec empty = empty(-1);
        comm.send(new Send(from, to, tag, Mode.STANDARD, Form.BLOCKING, empty), checker.acquire(empty), null);
    }

    Outcome receive() {
        return outcomeIn(receiveNext(checker.acquire(empty(-2))));
    }

    /** Receives the sender's next message, which may or may not be its report. */
    Envelope receiveNext(Storage buffer) {
        return comm.receive(new Receive(to, from, Step.ANY, Probe.NONE, Form.BLOCKING, buffer.spec), buffer, null)
                .await(null);
    }

    static boolean isReport(Envelope envelope) {
        return envelope.tag() >= FIRST_TAG;
    }

    static Outcome outcomeIn(Envelope report) {
        return Outcome.values()[report.tag() - FIRST_TAG];
    }

    private static BufferSpec empty(int id) {
        return new BufferSpec(id, 0, BufferSpec.Kind.ARRAY, Element.BYTE, Layout.SINGLE, 0, 0);
    }
}
