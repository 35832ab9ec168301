package io.jmpi;

import static io.jmpi.Communicator.ANY_SOURCE;
import static io.jmpi.Communicator.ANY_TAG;
import static io.jmpi.Communicator.PROC_NULL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.sun.management.ThreadMXBean;
import io.jmpi.mtl.Send;
import io.jmpi.mtl.SendMode;
import io.jmpi.runtime.codec.ValueType;
import io.jmpi.runtime.datatype.BufferRef;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sends and receives of values, on ranks that are threads. */
class ValueMessageTest {
    private static final int LONG = 300_000;
    private static final Duration BRIEF = Duration.ofMillis(10);
    private static final Codec<Note> NOTE = Codec.of(Note.class);
    private static final Codec<String> TEXT = Codec.of(String.class);

    private record Note(int number, String text) {
        Note(int number, int length) {
            this(number, "x".repeat(length));
        }
    }

    private record Even(int number) {
        Even {
            if (number % 2 != 0) {
                throw new IllegalArgumentException("odd");
            }
        }
    }

    private static final class Lax {
        record Even(int number) {}
    }

    @ParameterizedTest
    @ValueSource(strings = {"transport=sm", "transport=tcp", "stats=true"})
    void valuesOfAnyLengthArriveInOrder(String setting) {
        int[] lengths = {0, 1, 8184, 8185, 8186, 8187, 40_000, LONG, 2};
        Mpi.builder().set(setting.split("=")[0], setting.split("=")[1]).runThreads(2, mpi -> {
            Communicator reversed = mpi.world().split(0, -mpi.world().rank());
            for (int source : new int[] {0, ANY_SOURCE}) {
                for (int length : lengths) {
                    if (reversed.rank() == 0) {
                        reversed.send(new Note(length, length), NOTE, 1, 5);
                    } else {
                        Received<Note> got = reversed.recv(NOTE, source, source == 0 ? 5 : ANY_TAG);
                        assertThat(List.of(got.value(), got.source(), got.tag()))
                                .isEqualTo(List.of(new Note(length, length), 0, 5));
                    }
                }
            }
        });
    }

    @Test
    void longValuesGoRoundARingAndToTheSenderItself() {
        Mpi.runThreads(3, mpi -> {
            Communicator world = mpi.world();
            int rank = world.rank();
            int left = (rank + 2) % 3;
            Note own = new Note(rank, LONG);
            assertThat(world.sendRecv(own, NOTE, (rank + 1) % 3, 1, left, 1).value())
                    .isEqualTo(new Note(left, LONG));
            Request request = world.isend(own, NOTE, (rank + 1) % 3, 2);
            assertThat(world.recv(NOTE, left, 2).value()).isEqualTo(new Note(left, LONG));
            assertThat(request.await().byteSize()).isGreaterThan(LONG);

            world.send(own, NOTE, rank, 3);
            world.send("short", TEXT, rank, 3);
            assertThat(world.recv(NOTE, rank, 3).value()).isEqualTo(own).isNotSameAs(own);
            assertThat(world.recv(TEXT, rank, 3).value()).isEqualTo("short");
            assertThat(world.sendRecv(own, NOTE, rank, 4, rank, 4).value()).isEqualTo(own);

            Received<Note> nothing = world.sendRecv(own, NOTE, PROC_NULL, 0, PROC_NULL, 0);
            assertThat(nothing.valueOr(own)).isSameAs(own);
            assertThat(world.recv(NOTE, PROC_NULL, 0).source()).isEqualTo(PROC_NULL);
            assertThatThrownBy(nothing::value).isInstanceOf(NoSuchElementException.class);
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, LONG})
    void aReceiveWithTheWrongCodecLosesNothing(int length) {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            if (world.rank() == 0) {
                world.send(new Note(1, length), NOTE, 1, 0);
                world.send(new Note(2, length), NOTE, 1, 0);
                world.send(MpiBuffer.of(new int[length]), 1, 0);
                return;
            }
            for (int source : new int[] {0, ANY_SOURCE}) {
                assertThatThrownBy(() -> world.recv(TEXT, source, 0))
                        .isInstanceOf(MpiException.class)
                        .hasMessageContainingAll("recv from rank 0", "type Note", "for String", "still be received");
            }
            assertThat(world.recv(NOTE, 0, 0).value().number()).isEqualTo(1);
            Message claimed = world.mprobe(0, 0);
            assertThatThrownBy(() -> claimed.recv(TEXT)).hasMessageContaining("type Note");
            assertThat(claimed.recv(NOTE).value().number()).isEqualTo(2);
            assertThatThrownBy(() -> world.recv(NOTE, 0, 0)).hasMessageContainingAll("a buffer of INT", "MpiBuffer");
            assertThat(world.recv(MpiBuffer.of(new int[length]), 0, 0).count()).isEqualTo(length);
        });
    }

    @Test
    void aValueIsNeverTakenForTheElementsOfABuffer() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            for (MpiBuffer buffer : List.of(MpiBuffer.of(new int[1]), MpiBuffer.of(new byte[1]))) {
                if (world.rank() == 0) {
                    world.send(5, Codec.of(Integer.class), 1, 0);
                    world.send(5, Codec.of(Integer.class), 1, 0);
                } else {
                    assertThatThrownBy(() -> world.recv(buffer, 0, 0)).hasMessageContaining("sent with a codec");
                    assertThatThrownBy(() -> world.irecv(buffer, 0, 0).await())
                            .hasMessageContaining("sent with a codec");
                }
            }
        });
    }

    @Test
    void messagesGoOnAfterAValueCouldNotBeEncodedOrDecoded() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            if (world.rank() == 0) {
                assertThatIllegalArgumentException().isThrownBy(() -> world.send(new Note(1, null), NOTE, 1, 0));
                world.send(new Lax.Even(1), Codec.of(Lax.Even.class), 1, 0);
                world.send(new Lax.Even(2), Codec.of(Lax.Even.class), 1, 0);
            } else {
                assertThatThrownBy(() -> world.recv(Codec.of(Even.class), 0, 0))
                        .isInstanceOf(MpiException.class)
                        .hasMessageContainingAll("that rank 0 sent", "odd");
                assertThat(world.recv(Codec.of(Even.class), 0, 0).value()).isEqualTo(new Even(2));
            }
        });
    }

    @Test
    void twoLongSendRecvsWithDifferentCodecsDoNotWaitForEachOther() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            Duration limit = Duration.ofMillis(300);
            // The first to see the mismatch withdraws its value, so the other may see no message at all.
            assertThatThrownBy(() -> {
                        if (world.rank() == 0) {
                            world.sendRecv(new Note(0, LONG), NOTE, 1, 0, 1, 0, limit);
                        } else {
                            world.sendRecv("x".repeat(LONG), TEXT, 0, 0, 0, 0, limit);
                        }
                    })
                    .isInstanceOf(MpiException.class)
                    .hasNoSuppressedExceptions();
            assertThat(world.allGather(world.rank(), Codec.of(Integer.class))).containsExactly(0, 1);
        });
    }

    @Test
    void aSendRecvWhoseSendFailsKeepsTheValueThatItReceived() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            if (world.rank() == 0) {
                world.send(new Note(5, 1), NOTE, 0, 3);
                for (int sent = 1; sent >= 0; sent--) {
                    MpiTimeoutException failure = assertThrows(
                            MpiTimeoutException.class,
                            () -> world.sendRecv(new Note(0, LONG), NOTE, 1, 0, 0, 3, BRIEF));

                    assertThat(NOTE.receivedDespite(failure).stream().map(Received::value))
                            .isEqualTo(Collections.nCopies(sent, new Note(5, 1)));
                    assertThat(TEXT.receivedDespite(failure)).isEmpty();
                }
            }
            world.barrier();
        });
    }

    @Test
    void aLengthOverTheLimitIsNotAllocated() {
        Mpi.runThreads(1, mpi -> {
            Communicator self = mpi.self();
            BufferRef claimsToBeHuge = new BufferRef(new byte[0], ValueType.MAX_BYTES + 1, TEXT.type.messageType);
            Send send = self.calls.startSend(claimsToBeHuge, 0, 0, SendMode.NONBLOCKING);

            assertThatThrownBy(() -> self.recv(TEXT, 0, 0)).hasMessageContainingAll("1073741825 bytes", "limit");
            self.calls.waiter.cancelAndWait(send);
        });
    }

    @Test
    void aCallThatTimesOutOrIsInterruptedIsWithdrawn() {
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            if (world.rank() == 0) {
                assertThatThrownBy(() -> world.send(new Note(1, LONG), NOTE, 1, 0, BRIEF))
                        .isInstanceOf(MpiTimeoutException.class);
                assertThatThrownBy(() -> world.recv(NOTE, 1, 0, BRIEF))
                        .isInstanceOf(MpiTimeoutException.class)
                        .hasMessageContaining("recv from rank 1 with tag 0");
                Thread.currentThread().interrupt();
                assertThatThrownBy(() -> world.recv(NOTE, ANY_SOURCE, 0))
                        .hasCauseInstanceOf(InterruptedException.class);
                assertThat(Thread.interrupted()).isTrue();
            }
            world.barrier();
            int peer = 1 - world.rank();
            assertThat(world.sendRecv(new Note(2, 0), NOTE, peer, 0, peer, 0).value())
                    .isEqualTo(new Note(2, 0));
        });
    }

    @Test
    void aReceiveEndsIfItsSenderFailsOrTheCommunicatorIsRevoked() {
        Mpi.runThreads(3, mpi -> {
            Communicator world = mpi.world();
            assertThat(world.agree(true)).isTrue();
            switch (world.rank()) {
                case 0 -> world.owner.fail("it is gone");
                case 1 -> {
                    assertThatThrownBy(() -> world.recv(NOTE, 0, 0)).isInstanceOf(PeerFailedException.class);
                    world.revoke();
                }
                default -> assertThatThrownBy(() -> world.recv(NOTE, 2, 0)).isInstanceOf(RevokedException.class);
            }
        });
    }

    @Test
    void threadsThatSendAndReceiveAtOnceGetEachValueOnce() {
        int each = 100;
        Queue<Integer> numbers = new ConcurrentLinkedQueue<>();
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            try (ExecutorService threads = Executors.newCachedThreadPool()) {
                List<? extends Future<?>> work = IntStream.range(0, 4)
                        .mapToObj(thread -> threads.submit(() -> {
                            for (int i = thread * each; i < (thread + 1) * each; i++) {
                                if (world.rank() == 0) {
                                    world.send(new Note(i, lengthOf(i)), NOTE, 1, 0);
                                } else {
                                    Note note = world.recv(NOTE, thread < 2 ? 0 : ANY_SOURCE, thread < 3 ? 0 : ANY_TAG)
                                            .value();
                                    assertThat(note.text()).hasSize(lengthOf(note.number()));
                                    numbers.add(note.number());
                                }
                            }
                        }))
                        .toList();
                for (Future<?> future : work) {
                    future.get();
                }
            }
        });
        assertThat(numbers.stream().sorted())
                .containsExactlyElementsOf(IntStream.range(0, 4 * each).boxed().toList());
    }

    /** The record and its string, the array of its components, a reader, the result and the view that is sent. */
    @Test
    void aShortValueNeedsOnlyAFewSmallObjects() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        int limit = 320;
        Mpi.runThreads(2, mpi -> {
            Communicator world = mpi.world();
            Note note = new Note(1, 8);
            int peer = 1 - world.rank();
            long least = Long.MAX_VALUE;
            for (int round = 0; round < 10_000 && world.allReduce(least > limit, Op.LOR); round++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                world.send(note, NOTE, peer, 0);
                Note got = world.recv(NOTE, peer, 0).value();
                least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
                assertThat(got).isEqualTo(note);
            }
            assertThat(least).isBetween(1L, (long) limit);
        });
    }

    private static int lengthOf(int number) {
        return number % 25 == 0 ? 50_000 : number;
    }
}
