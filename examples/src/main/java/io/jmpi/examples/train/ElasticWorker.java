package io.jmpi.examples.train;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.train.GradientSynchronizer;
import io.jmpi.train.Parameters;
import io.jmpi.train.Sharding;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;

/** A worker of {@link Elastic}. The first workers and their replacements run the same code. */
public final class ElasticWorker implements AutoCloseable {
    static final String TICKET = "ELASTIC_TICKET";
    static final int WORKERS = 4;

    private static final int EPOCHS = 2;
    private static final int BATCH = 200;
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final FashionMnist data = FashionMnist.training();
    private final Sharding sharding = new Sharding(data.size(), BATCH, 42);
    private final long lastStep = EPOCHS * sharding.stepsPerEpoch();
    private final Softmax model = new Softmax();
    private Mpi mpi = Mpi.join(Objects.requireNonNull(System.getenv(TICKET), "start the workers through Elastic"));
    private Communicator team = mpi.world();
    private long step;

    private ElasticWorker() {}

    public static void main(String[] args) throws InterruptedException {
        try (ElasticWorker worker = new ElasticWorker()) {
            worker.train();
            System.out.println(
                    "rank " + worker.team.rank() + " of " + worker.team.size() + ": " + worker.model.summary());
        }
    }

    @Override
    public void close() {
        mpi.close();
    }

    private void train() throws InterruptedException {
        while (true) {
            try {
                catchUp();
                if (step < lastStep) {
                    finishEpoch();
                    admitReplacements();
                } else if (team.agree(true)) {
                    // Nobody leaves while another may still need the final weights.
                    return;
                }
            } catch (MpiException e) {
                shrink(e);
            }
        }
    }

    /** A failure can leave some ranks a step ahead of others, and a replacement knows nothing. */
    private void catchUp() {
        long[] steps = new long[team.size()];
        team.allGather(MpiBuffer.of(new long[] {step}), MpiBuffer.of(steps));
        long latest = Arrays.stream(steps).max().orElseThrow();
        // Into a copy, since a broadcast that fails must not leave this rank with a mixture.
        Softmax copy = new Softmax();
        int leader = Arrays.stream(steps).boxed().toList().indexOf(latest);
        Parameters.broadcast(team, (team.rank() == leader ? model : copy).parameters(), leader);
        if (step < latest) {
            model.copyFrom(copy);
            step = latest;
        }
    }

    private void finishEpoch() {
        float[] picture = new float[FashionMnist.PIXELS];
        long first = step;
        try (GradientSynchronizer synchronizer =
                GradientSynchronizer.builder(mpi, team).build(model.parameters())) {
            do {
                model.clearGradients();
                float scale = (float) team.size() / sharding.batchSize(step);
                for (long sample : sharding.samples(step, team.rank(), team.size())) {
                    data.copyPicture((int) sample, picture, 0);
                    model.backward(picture, data.label((int) sample), scale);
                }
                synchronizer.average(model.gradients());
                model.update((double) step / lastStep);
                if (team.rank() == 0 && (step == first || step % 100 == 0)) {
                    System.out.println("step " + step + " of " + lastStep + " on " + team.size() + " workers");
                }
            } while (++step % sharding.stepsPerEpoch() != 0);
        }
    }

    private void shrink(MpiException failure) {
        team.revoke();
        try (Communicator old = team) {
            team = old.shrink();
            if (team.size() == old.size()) {
                // Nobody was lost, so another try would fail in the same way.
                throw failure;
            }
        }
    }

    /** A real epoch outlasts a JVM's start, and would not wait. The ranks' clocks differ, so they vote. */
    private void admitReplacements() throws InterruptedException {
        Instant deadline = Instant.now().plus(PATIENCE);
        while (team.size() < WORKERS && team.agree(Instant.now().isBefore(deadline))) {
            Optional<Mpi> next = team.admit();
            if (next.isPresent()) {
                mpi.close();
                mpi = next.get();
                team = mpi.world();
                return;
            }
            Thread.sleep(50);
        }
    }
}
