package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.Mpi;
import io.jmpi.MpiBuffer;
import io.jmpi.MpiException;
import io.jmpi.Op;
import io.jmpi.Rendezvous;
import io.jmpi.it.contract.Network;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Tasks in a long-lived JVM, as Spark's executors run them: a stage fails, and is tried again. */
class RetryTest {
    static List<Network> networks() {
        return List.of(Network.sm(), Network.ofiTcp());
    }

    @ParameterizedTest
    @MethodSource("networks")
    @SuppressWarnings("unchecked")
    void aFailedJobCanBeFormedAgainAlsoFromASecondClassLoader(Network network) throws Exception {
        Task good = new Task(network.settings(), false);
        String success = "2 over " + network.transport();
        List<URL> classPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            classPath.add(Path.of(entry).toUri().toURL());
        }
        try (URLClassLoader loader =
                new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            BiFunction<String, Integer, String> foreign =
                    (BiFunction<String, Integer, String>) loader.loadClass(Task.class.getName())
                            .getConstructor(Map.class, boolean.class)
                            .newInstance(network.settings(), false);
            assertThat(foreign).isNotInstanceOf(Task.class);

            assertThat(stage(good, new Task(network.settings(), true)))
                    .containsExactly("PeerFailedException", "gave up");
            assertThat(stage(good, good)).containsOnly(success);
            assertThat(stage(good, foreign)).containsOnly(success);
        }
    }

    private static List<String> stage(Task first, BiFunction<String, Integer, String> second) {
        try (Rendezvous rendezvous = Rendezvous.open(2)) {
            CompletableFuture<String> other = CompletableFuture.supplyAsync(
                    () -> second.apply(rendezvous.ticket(), 1), task -> new Thread(task).start());
            return List.of(first.apply(rendezvous.ticket(), 0), other.join());
        }
    }

    /** Takes a ticket and a rank, and says how it went. */
    public record Task(Map<String, String> settings, boolean fails) implements BiFunction<String, Integer, String> {
        @Override
        public String apply(String ticket, Integer rank) {
            Mpi.Builder builder = Mpi.builder();
            settings.forEach(builder::set);
            try (Mpi mpi = builder.join(ticket, rank)) {
                if (fails) {
                    return "gave up";
                }
                int[] count = {1};
                mpi.world().allReduce(MpiBuffer.of(count), Op.SUM);
                return count[0] + " over " + mpi.transportTo(1 - rank);
            } catch (MpiException e) {
                return e.getClass().getSimpleName();
            }
        }
    }
}
