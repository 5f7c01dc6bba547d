# Sourced by the scripts. `prepare [test] [train]` sets up what is missing and enters the environment.
#
# SONARSEG_ENV     the environment's folder
# SONARSEG_PYTHON  the interpreter to make it from

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
if command -v ros2 >/dev/null; then
  sourced_ros=${ROS_DISTRO:-ros}
  environment=${SONARSEG_ENV:-$root/.env-sourced-$sourced_ros}
else
  sourced_ros=
  environment=${SONARSEG_ENV:-$root/.env}
fi

say() { echo "sonarseg: $*" >&2; }
fail() { say "$*"; exit 1; }

find_python() {
  local name candidates="python3 python3.12 python3.11" versions="((3, 11), (3, 12))"
  if [[ -n $sourced_ros${SONARSEG_PYTHON:-} ]]; then
    echo "${SONARSEG_PYTHON:-python3}"
    return
  fi
  for name in $candidates; do
    if "$name" -c "import sys; sys.exit(sys.version_info[:2] not in $versions)" 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  fail "the ROS 2 wheels need Python 3.11 or 3.12. Install one, or source a ROS 2 installation."
}

check_tools() {
  local python=$1 tool missing=()
  [[ -n $sourced_ros || $(uname -sm) == "Linux x86_64" ]] ||
    fail "the ROS 2 wheels are for x86-64 Linux. Source a ROS 2 installation first."
  for tool in cmake make gcc g++ ${sourced_ros:+colcon}; do
    command -v $tool >/dev/null || missing+=("$tool")
  done
  "$python" -c "import ensurepip" 2>/dev/null || missing+=(python3-venv)
  [[ -f $("$python" -c "import sysconfig; print(sysconfig.get_path('include'))")/Python.h ]] || missing+=(python3-dev)
  ((${#missing[@]} == 0)) || fail "system tools are missing. On Debian or Ubuntu: sudo apt install ${missing[*]}"
}

make_environment() {
  local python
  python=$(find_python)
  check_tools "$python"
  "$python" -m venv ${sourced_ros:+--system-site-packages} "$environment"
}

pip_install() { "$environment/bin/python" -m pip install --quiet --disable-pip-version-check "$@"; }

# On a ROS installation, setup.py holds to the NumPy that is there.
install_group() {
  if [[ -z $sourced_ros ]]; then
    pip_install -r "$root/requirements/$1.txt" -c "$root/requirements/run.txt"
  elif [[ $1 == run ]]; then
    pip_install "setuptools>=64,<80" wheel -e "$root"
  else
    pip_install -e "$root[$1]"
  fi
}

install_package() { pip_install --no-deps --no-build-isolation -e "$root"; }

build_messages() {
  "$environment/bin/python" "$root/scripts/support/build_messages.py" "$environment/messages" ${sourced_ros:+--sourced}
}

# once NAME "FILES" COMMAND...: run the command unless it has succeeded here since the files last changed.
once() {
  local name=$1 stamp=$environment/.done-${1// /-} digest
  digest=$(cd "$root" && { echo "$root"; cat $2; } | cksum)
  [[ -f $stamp && $(<"$stamp") == "$digest" ]] && return
  say "setting up $name"
  "${@:3}" >&2
  echo "$digest" >"$stamp"
}

# prepend VARIABLE FOLDER...: those of the folders that exist.
prepend() {
  local folder
  for folder in "${@:2}"; do
    [[ ! -d $folder ]] || export "$1=$folder${!1:+:${!1}}"
  done
}

prepare() {
  local group
  mkdir -p "$environment"
  unset _ROS_WHEELS_BOOTSTRAP_COMPLETE
  {
    flock 9
    once "a Python environment" /dev/null make_environment
    [[ -n $sourced_ros ]] || once "ROS 2" requirements/ros.txt install_group ros
    for group in run "$@"; do
      once "the $group requirements" "setup.py requirements/$group.txt" install_group "$group"
    done
    once "the package" setup.py install_package
    once "the message packages" sonarseg_ros/messages/declarations.py build_messages
  } 9<"$environment"
  enter
}

enter() {
  export VIRTUAL_ENV=$environment
  prepend PATH "$environment/bin"
  if [[ -z $sourced_ros ]]; then
    prepend AMENT_PREFIX_PATH "$environment"
    prepend PYTHONPATH "$root/scripts/support/stand_ins"
    # Left to themselves, the wheels restart Python with this path in random order, which mixes up overlays.
    prepend LD_LIBRARY_PATH "$environment"/lib "$environment"/lib/python3*/site-packages/ros_*.libs
    export _ROS_WHEELS_BOOTSTRAP_COMPLETE=1 ROS_AUTOMATIC_DISCOVERY_RANGE=${ROS_AUTOMATIC_DISCOVERY_RANGE:-LOCALHOST}
  fi
  prepend AMENT_PREFIX_PATH "$environment/messages/install"
  prepend LD_LIBRARY_PATH "$environment/messages/install/lib"
  prepend PYTHONPATH "$environment"/messages/install/{,local/}lib/python3*/*-packages
}
