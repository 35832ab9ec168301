package io.jmpi.examples.djl;

import static io.jmpi.examples.train.FashionMnist.CLASSES;
import static io.jmpi.examples.train.FashionMnist.PIXELS;

import ai.djl.Model;
import ai.djl.engine.Engine;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.Parameter;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.GradientCollector;
import ai.djl.training.Trainer;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import io.jmpi.Communicator;
import io.jmpi.Datatype;
import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.examples.train.FashionMnist;
import io.jmpi.examples.train.Summary;
import io.jmpi.train.GradientSynchronizer;
import io.jmpi.train.Parameters;
import io.jmpi.train.Sharding;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;

/** Trains a network of three layers on Fashion-MNIST, with DJL and PyTorch, each batch shared among the ranks. */
public final class Train {
    private static final int EPOCHS = 2;
    private static final int BATCH = 200;
    private static final int STEPS_PER_REPORT = 100;

    private final FashionMnist data = FashionMnist.training();
    private final Sharding sharding = new Sharding(data.size(), BATCH, 42);
    private final long steps = EPOCHS * sharding.stepsPerEpoch();
    private final Communicator world;

    private Train(Communicator world) {
        this.world = world;
    }

    public static void main(String[] args) {
        // Without these two, DJL asks a cloud's metadata address where it runs, and reports that.
        System.setProperty("ai.djl.offline", "true");
        System.setProperty("OPT_OUT_TRACKING", "true");
        // The ranks already use the cores, so each gets one thread.
        System.getProperties().putIfAbsent("ai.djl.pytorch.num_threads", "1");

        try (Mpi mpi = Mpi.init();
                Model model = Model.newInstance("fashion")) {
            new Train(mpi.world()).run(mpi, model);
        }
    }

    private void run(Mpi mpi, Model model) {
        model.setBlock(new SequentialBlock()
                .add(Linear.builder().setUnits(128).build())
                .add(Activation::relu)
                .add(Linear.builder().setUnits(64).build())
                .add(Activation::relu)
                .add(Linear.builder().setUnits(CLASSES).build()));
        Optimizer adam = Optimizer.adam()
                .optLearningRateTracker((_, update) -> 0.002f * (1 - (float) update / (steps + 1)))
                .build();
        try (Trainer trainer =
                model.newTrainer(new DefaultTrainingConfig(Loss.softmaxCrossEntropyLoss()).optOptimizer(adam))) {
            // Each rank starts with different random weights, until the broadcast.
            Engine.getInstance().setRandomSeed(1 + world.rank());
            trainer.initialize(new Shape(1, PIXELS));
            List<NDArray> weights = model.getBlock().getParameters().values().stream()
                    .map(Parameter::getArray)
                    .toList();
            List<MpiBuffer> parameters = weights.stream().map(Train::view).toList();
            Parameters.broadcast(world, parameters, 0);

            try (GradientSynchronizer synchronizer =
                    GradientSynchronizer.builder(mpi, world).build(parameters)) {
                for (long step = 0; step < steps; step++) {
                    backward(trainer, step);
                    average(weights, synchronizer);
                    trainer.step();
                }
            }
            System.out.println(
                    "rank " + world.rank() + " of " + world.size() + ": " + Summary.of(accuracy(trainer), parameters));
        }
    }

    private void backward(Trainer trainer, long step) {
        long[] samples = sharding.samples(step, world.rank(), world.size());
        try (NDManager batch = trainer.getManager().newSubManager();
                GradientCollector collector = trainer.newGradientCollector()) {
            NDList scores = trainer.forward(new NDList(pictures(batch, data, samples)));
            NDArray loss = trainer.getLoss().evaluate(new NDList(labels(batch, data, samples)), scores);
            // The loss is the mean of this rank's share, and shares may differ.
            collector.backward(loss.mul((float) samples.length * world.size() / sharding.batchSize(step)));
            if (world.rank() == 0 && step % STEPS_PER_REPORT == 0) {
                System.out.printf(Locale.ROOT, "step %d of %d: loss %.3f%n", step, steps, loss.getFloat());
            }
        }
    }

    /** PyTorch's backward pass is one native call, so all gradients come at once. */
    private static void average(List<NDArray> weights, GradientSynchronizer synchronizer) {
        try (NDList gradients =
                new NDList(weights.stream().map(NDArray::getGradient).toList())) {
            synchronizer.average(gradients.stream().map(Train::view).toList());
        }
    }

    /**
     * The tensor's own memory. DJL would copy a tensor that is not contiguous, but parameters and gradients always are.
     */
    private static MpiBuffer view(NDArray tensor) {
        return MpiBuffer.of(MemorySegment.ofBuffer(tensor.toByteBuffer(true)), Datatype.FLOAT);
    }

    private static double accuracy(Trainer trainer) {
        FashionMnist test = FashionMnist.test();
        long[] all = LongStream.range(0, test.size()).toArray();
        try (NDManager batch = trainer.getManager().newSubManager()) {
            NDArray scores =
                    trainer.evaluate(new NDList(pictures(batch, test, all))).singletonOrThrow();
            return 100.0
                    * scores.argMax(1)
                            .eq(labels(batch, test, all))
                            .countNonzero()
                            .getLong()
                    / all.length;
        }
    }

    private static NDArray pictures(NDManager manager, FashionMnist set, long[] samples) {
        float[] pixels = new float[samples.length * PIXELS];
        for (int i = 0; i < samples.length; i++) {
            set.copyPicture((int) samples[i], pixels, i * PIXELS);
        }
        return manager.create(pixels, new Shape(samples.length, PIXELS));
    }

    private static NDArray labels(NDManager manager, FashionMnist set, long[] samples) {
        return manager.create(
                LongStream.of(samples).map(sample -> set.label((int) sample)).toArray());
    }
}
