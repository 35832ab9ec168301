package io.jmpi.runtime.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.ServerMessage;
import io.jmpi.runtime.bootstrap.server.JobState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class JobStateTest {
    private static final int SIZE = 4096;

    private final List<ServerMessage> sent = new ArrayList<>();
    private final JobState job = new JobState(SIZE, (notice, _) -> sent.add(notice));

    private void arrive(int ranks) {
        for (int rank = 0; rank < ranks; rank++) {
            job.admit(rank);
            job.accept(rank, new ClientMessage.ModexPut(new byte[0]));
        }
    }

    @Test
    void departuresShareOneNotice() {
        arrive(SIZE);
        sent.clear();

        IntStream.range(1, SIZE).forEach(rank -> job.accept(rank, new ClientMessage.Leave()));
        job.announceDepartures();
        job.announceDepartures();

        assertThat(sent)
                .containsExactly(
                        new ServerMessage.Left(IntStream.range(1, SIZE).boxed().toList()));
    }

    @Test
    void aLongListOfAbsentRanksIsCutShort() {
        arrive(96);

        job.deadlinePassed(Duration.ofSeconds(1));

        assertThat(sent.toString()).contains("ranks 96, 97, ", "111 and 3984 more");
    }

    @Test
    void theDeadlineSparesAJobThatHasFormed() {
        arrive(SIZE);

        job.deadlinePassed(Duration.ofSeconds(1));

        assertThat(sent).singleElement().isInstanceOf(ServerMessage.ModexResult.class);
    }
}
