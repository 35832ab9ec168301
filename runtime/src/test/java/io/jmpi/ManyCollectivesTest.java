package io.jmpi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Nonblocking collectives on a great many communicators neither hold each other up nor hide each other's errors. */
class ManyCollectivesTest {
    @Test
    void twentyThousandThatAreStartedInOppositeOrdersFinish() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            List<Communicator> all = Stream.generate(world::dup).limit(20_000).toList();
            List<long[]> sums = all.stream().map(_ -> new long[] {1}).toList();
            var next = sums.iterator();
            List<Request> requests = (world.rank() == 0 ? all : all.reversed())
                    .stream()
                            .map(each -> each.iallReduce(MpiBuffer.of(next.next()), Op.SUM))
                            .toList();

            Request.awaitAll(requests, Duration.ofSeconds(60));

            assertThat(sums).allMatch(sum -> sum[0] == 2);
        });
    }

    @Test
    void aDisagreementInWhichNobodySendsIsFoundAmongManyThatWait() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            List<Communicator> all = Stream.generate(world::dup).limit(1200).toList();
            List<Request> waiting =
                    world.rank() == 0 ? all.stream().map(Communicator::ibarrier).toList() : List.of();

            assertThatThrownBy(world.ibroadcast(MpiBuffer.of(new int[1]), 1 - world.rank())::await)
                    .hasMessageContainingAll("root 0", "root 1");

            Request.awaitAll(
                    world.rank() == 0
                            ? waiting
                            : all.stream().map(Communicator::ibarrier).toList());
        });
    }
}
