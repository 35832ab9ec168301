package io.jmpi.it.launch;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.Op;
import io.jmpi.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Programs with planted bugs. A comment marks each line that a report has to name. */
public final class Stuck {
    private Stuck() {}

    public static void main(String[] args) throws InterruptedException {
        try (Mpi mpi = Mpi.init()) {
            mpi.world().barrier();
            System.out.println(
                    "pid " + mpi.world().rank() + " " + ProcessHandle.current().pid());
            if (args[0].equals("watched")) {
                waitAndSaySo(mpi);
            }
            play(args[0], mpi.world());
        }
    }

    /** Waits in a cycle of all ranks. Rank 0 prints "waiting" once a hang report would show that. */
    public static void waitAndSaySo(Mpi mpi) throws InterruptedException {
        if (mpi.world().rank() == 0) {
            Thread.ofPlatform().daemon().start(() -> {
                while (!mpi.hangReport().contains("Wait cycle")) {
                    LockSupport.parkNanos(50_000_000);
                }
                System.out.println("waiting");
            });
        }
        play("cycle", mpi.world());
    }

    static void play(String bug, Communicator world) throws InterruptedException {
        MpiBuffer buffer = MpiBuffer.of(new int[1]);
        switch (bug) {
            case "cycle" -> world.recv(buffer, (world.rank() + 1) % world.size(), 5); // cycle
            case "tag" -> mistypeATag(world, buffer);
            case "skip" -> skipACollective(world, buffer);
            case "communicator" -> useTheWrongCommunicator(world, buffer);
            default -> throw new IllegalArgumentException(bug);
        }
    }

    /** The place of a marked line, as a report shows it. */
    static String line(String mark) throws IOException {
        Path source = Path.of(System.getProperty("jmpi.test.root"), "it/src/test/java/io/jmpi/it/launch/Stuck.java");
        List<String> lines = Files.readAllLines(source);
        int index = IntStream.range(0, lines.size())
                .filter(i -> lines.get(i).endsWith("// " + mark))
                .findFirst()
                .orElseThrow();
        return "(Stuck.java:" + (index + 1) + ")";
    }

    private static void mistypeATag(Communicator world, MpiBuffer buffer) {
        if (world.rank() == 0) {
            world.send(buffer, 1, 71);
        } else if (world.rank() == 1) {
            Request.awaitAll(world.irecv(buffer, 0, 17)); // tag
        }
        world.barrier(); // barrier
    }

    private static void skipACollective(Communicator world, MpiBuffer buffer) throws InterruptedException {
        if (world.rank() == 0) {
            world.iallReduce(buffer, Op.SUM).await(); // nonblocking
        } else if (world.rank() == 2) {
            new CountDownLatch(1).await(); // elsewhere
        } else {
            world.allReduce(buffer, Op.SUM); // blocking
        }
    }

    private static void useTheWrongCommunicator(Communicator world, MpiBuffer buffer) {
        Communicator other = world.dup();
        other.send(buffer, 1 - world.rank(), 3);
        world.irecv(buffer, Communicator.ANY_SOURCE, 4);
        world.probe(1 - world.rank(), 3); // probe
    }
}
