package io.jmpi.runtime.trace;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RecorderTest {
    @Test
    void aPutThatWaitsTwiceIsTracedOnce() {
        StringBuilder trace = new StringBuilder();
        Recorder recorder = new Recorder(0, trace::append, false);
        Activity wait = new Activity("put", "put on rank 1", "the world");

        recorder.run(new Activity("put", "1 LONG at rank 1", "the world"), () -> {
            recorder.run(wait, () -> {});
            recorder.run(wait, () -> {});
        });
        recorder.flush();

        assertThat(trace).containsOnlyOnce("\"name\":\"put\"").contains("1 LONG at rank 1");
    }
}
