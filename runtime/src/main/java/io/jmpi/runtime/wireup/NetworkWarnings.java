package io.jmpi.runtime.wireup;

import io.jmpi.btl.tcp.TcpBtl;
import io.jmpi.ofi.abi.OfiException;
import io.jmpi.runtime.settings.Setting;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Tells the user when a job gets less of the network than its hosts offer. All ranks see the same entries, so they
 * agree on the one rank that warns.
 *
 * @param entries what all ranks have said in one round of the modex
 */
record NetworkWarnings(int rank, List<Modex.Network> entries) {
    private static final int MAX_RANKS_LISTED = 8;

    /**
     * Explains a job's turn to tcp. A rank that cannot use its host's EFA NICs goes first, then one that lacks
     * libfabric.
     *
     * @param plain whether the job takes the transport tcp, and not libfabric's provider of that name
     * @param cause why this rank has no better network, if that is not by the user's wish
     */
    void explainTcp(boolean plain, @Nullable String cause) {
        int first = firstWith(Modex.Network::missesEfa);
        first = first >= 0 ? first : firstWith(entry -> entry.transport().equals(TcpBtl.NAME));
        if (first == rank && cause != null) {
            warn(usesTcp(plain) + "rank " + rank + " " + cause);
        } else if (first < 0 && rank == 0 && plain) {
            String providers = entries.stream()
                    .map(Modex.Network::transport)
                    .filter(name -> !name.isEmpty())
                    .distinct()
                    .map(name -> name + " on rank "
                            + firstWith(entry -> entry.transport().equals(name)))
                    .collect(Collectors.joining(", "));
            warn(usesTcp(true) + "its ranks have different providers of libfabric: " + providers
                    + ". Run it on hosts that all have the same kind of NIC");
        }
    }

    /**
     * Names the NICs that did not open.
     *
     * @param failure that of the first such NIC of this rank
     */
    void explainLeftOutNics(@Nullable OfiException failure) {
        List<Integer> ranks = IntStream.range(0, entries.size())
                .filter(other -> !entries.get(other).leftOut().isEmpty())
                .boxed()
                .toList();
        if (failure == null || ranks.indexOf(rank) != 0) {
            return;
        }
        String nics = ranks.stream()
                .limit(MAX_RANKS_LISTED)
                .map(other -> entries.get(other).leftOut() + " on rank " + other)
                .collect(Collectors.joining("; "));
        String more =
                ranks.size() > MAX_RANKS_LISTED ? "; others on " + (ranks.size() - MAX_RANKS_LISTED) + " more" : "";
        warn("This job goes on without some of its NICs (" + nics + more + "). On rank " + rank + ", "
                + failure.getMessage());
    }

    private static String usesTcp(boolean plain) {
        return plain
                ? "This job uses plain tcp (set " + Setting.TRANSPORT.name() + " to sm,tcp if that is meant), because "
                : "This job uses libfabric's tcp provider (set " + Setting.PROVIDER.name()
                        + " to tcp if that is meant), because ";
    }

    private int firstWith(Predicate<Modex.Network> wanted) {
        return IntStream.range(0, entries.size())
                .filter(other -> wanted.test(entries.get(other)))
                .findFirst()
                .orElse(-1);
    }

    private static void warn(String message) {
        System.getLogger("io.jmpi").log(System.Logger.Level.WARNING, message);
    }
}
