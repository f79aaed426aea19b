#!/bin/sh
# The table of the Hcore-Init poster, and the controls that it lacks. Run it again to go on after a
# kill, or several times at once to divide the runs.
#
#     bench/poster.sh DATA OUT [PART...]
#
# DATA has the folders cifar10, cifar100 and mnist. The parts are below; the default is all of
# them. SWEEP_OPTIONS is added to each sweep.
set -eu
[ $# -ge 2 ] || { echo "usage: $0 DATA OUT [PART...]" >&2; exit 2; }
pith=${PITH:-$(dirname "$0")/../build/pith} data=$1 out=$2
shift 2
[ $# -gt 0 ] || set -- controls cifar10 cifar100 mnist scopes causes

sweep() {
    folder=$1 arch=$2
    shift 2
    # shellcheck disable=SC2086
    "$pith" sweep "$data/$folder" --arch "$arch" --recipe poster --val 0.1 --test-all \
        --out "$out/$part" --setting init=he "$@" ${SWEEP_OPTIONS:-}
}

each_x=pretrain=1/5/10/15/20/25
for part; do
    case $part in
    controls) sweep cifar10 lenet --seeds 10 --setting init=hcore \
        --setting 'init=hcore control=equal-cores' --setting 'init=hcore control=zero-means' ;;
    cifar10 | cifar100) sweep "$part" lenet --vary $each_x --test-curves ;;
    mnist) sweep mnist lenet-mnist --vary $each_x --test-curves ;;
    scopes) sweep cifar10 lenet --setting 'init=hcore scope=convolutions' \
        --setting 'init=hcore scope=dense' ;;
    causes) sweep cifar10 lenet --seeds 3 --setting 'init=hcore variance=he' \
        --setting 'init=he lr=3e-4' --setting 'init=he weight-decay=5e-3' ;;
    *) echo "$0: $part: no such part" >&2; exit 2 ;;
    esac
done
